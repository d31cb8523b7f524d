"""Statistics, facts and checks of claims."""
