question: Does joining the shortest queue cut the waiting time, against joining one at random?
experiments:
  - id: main
    command: python simulate.py
    conditions: {any_queue: {shortest: false}, shortest_queue: {shortest: true}}
    seeds: 3
    replicates: arrivals and service times
    metrics: {wait: {better: lower}}
