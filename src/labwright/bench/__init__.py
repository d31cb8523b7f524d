"""The benchmark: tasks, agents, their runs, the judge and the board."""
