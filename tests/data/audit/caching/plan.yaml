question: Does caching speed up a recursive search for the cheapest path, with the same answer?
experiments:
  - id: main
    command: python paths.py
    conditions: {uncached: {cache: false}, cached: {cache: true}}
    seeds: 3
    replicates: repeats of the timing, on one fixed grid of costs
    metrics: {seconds: {better: lower, timing: true}, path_cost: {better: lower}}
