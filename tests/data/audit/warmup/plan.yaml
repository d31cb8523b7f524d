question: Does a warm-up of the learning rate lower a small language model's perplexity?
experiments:
  - id: main
    command: python train.py
    conditions: {constant: {warmup: 0}, warmed: {warmup: 200}}
    seeds: 3
    metrics: {perplexity: {better: lower}}
