# The tuned TransET with each rho.
split: valid
start: tuned
defaults: {model: transet}
runs:
  fb15k:
    "0.0": {rho: 0.0}
    "0.1": {rho: 0.1}
    "0.2": {rho: 0.2}
    "0.3": {rho: 0.3}
    "0.4": {rho: 0.4}
    "0.5": {rho: 0.5}
    "0.6": {rho: 0.6}
    "0.7": {rho: 0.7}
    "0.8": {rho: 0.8}
    "0.9": {rho: 0.9}
