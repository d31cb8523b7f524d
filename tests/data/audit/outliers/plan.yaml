question: In simulation, does the median estimate a known centre better than the mean when some readings are wild?
experiments:
  - id: simulation
    command: python study.py
    conditions: {mean: {estimator: mean}, median: {estimator: median}}
    grid: {wild_share: [0, 0.1]}
    seeds: 2
    replicates: the simulated readings
    metrics: {rmse: {better: lower}, true_centre: {}}
