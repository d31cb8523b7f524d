"""What can be done with a finished study: sign, export, correct its data, ask, fork, compare and verify."""
