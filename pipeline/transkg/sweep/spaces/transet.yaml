# The TransET paper's grid: 675 points.
lr: [0.0002, 0.0003, 0.0004, 0.0005, 0.001]
dim: [20, 50, 100]
margin: [0.1, 0.3, 0.5, 1, 2]
rho: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
# The paper's training, also where params.yaml has tuned another for the dataset.
recipe: margin
negatives: auto
epochs: auto
check_every: auto
patience: 0  # such low rates start on a plateau, which early stopping would take for the end
