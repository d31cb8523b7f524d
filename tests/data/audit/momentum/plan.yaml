question: Does momentum lower the final loss on ill-conditioned quadratics?
experiments:
  - id: main
    command: python descend.py
    conditions: {plain: {momentum: 0}, light: {momentum: 0.5}, heavy: {momentum: 0.9}}
    seeds: 3
    replicates: the quadratic and the starting point
    metrics: {loss: {better: lower}}
