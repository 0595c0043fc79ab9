# The two main models as they come, which is with the softmax recipe.
split: test
runs:
  fb15k: [transet, transrft]
  db100k: [transet]
  wn18: [transrft]
  wn11: [transrft]
  fb13: [transrft]
