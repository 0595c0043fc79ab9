# For each dataset, the run of `readings` that is best on valid. No other reading sees test.
split: test
start: readings
seeds: 3
runs:
  fb15k: {transet_l1: {model: transet}}
  wn11: {transrft_l2: {model: transrft}}
  fb13: {transrft_l2_typed: {model: transrft}}
