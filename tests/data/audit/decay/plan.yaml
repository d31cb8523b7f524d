question: What half-life do the counts give, and how does it compare with the handbook's?
experiments:
  - {id: fit, command: python fit.py, code: [fit.py]}
  - {id: plot, command: python plot.py, code: [plot.py], needs: [fit]}
