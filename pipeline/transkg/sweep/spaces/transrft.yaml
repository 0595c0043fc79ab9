# The TransRFT paper's grid: 672 points.
lr: [0.01, 0.001, 0.0001, 0.00001]
margin: [0.5, 1, 2, 3, 4, 5, 6]
dim: [50, 100, 150, 200, 250, 300]
batch_size: [600, 1200, 4800, 6000]
# The paper's training, also where params.yaml has tuned another for the dataset.
recipe: margin
epochs: auto
check_every: auto
patience: 0  # such low rates start on a plateau, which early stopping would take for the end
