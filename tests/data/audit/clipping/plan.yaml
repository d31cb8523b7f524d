question: Does gradient clipping make online regression robust to heavy-tailed noise?
experiments:
  - id: main
    command: python online.py
    conditions: {unclipped: {limit: 1000000}, clipped: {limit: 1}}
    seeds: 3
    metrics: {slope_error: {better: lower}}
