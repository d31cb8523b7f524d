question: What value of g do the pendulum timings give?
experiments:
  - {id: fit, command: python fit.py}
