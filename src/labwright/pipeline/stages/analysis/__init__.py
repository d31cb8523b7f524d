"""Code does the statistics, and a referee judges the study before it is written up."""
