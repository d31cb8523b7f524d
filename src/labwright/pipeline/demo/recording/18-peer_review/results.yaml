- text: |-
    {
     "summary": "The finding comes first, R1 to R3 are answered, and text, table and figures agree. The main claim follows from the numbers. The identical conditions noted by the audit are explained adequately in the text. The remaining points concern the scope of the mechanism claim and how readable the main effect is.\n",
     "points": [
      "Abstract and Results, the 59% share: it is specific to five neighbours. In the table, pruning recovers only about 0.2 of 1.1 points at k = 9 and 0.3 of 1.3 at k = 15, roughly a fifth, which is below the quoted interval. \"A smaller part\" hides that most of the loss is unexplained there. Quote those accuracies in Results, and qualify the abstract (\"with five neighbours; much less with nine or fifteen\").\n",
      "Accuracy figure: Rescaled raw stretches the axis, so the one-point main effect and the pruning effect are squeezed into the right edge, beyond the last labelled tick (95). Their values cannot be read, and the bars are per-condition intervals, not the paired ones on which the claims rest. Add a figure or small table of the paired differences with their intervals over images; at the least, say in the caption that the bars are not intervals of the paired differences.\n",
      "Abstract, \"gained 7.9 points\": the least certain estimate is given without its uncertainty. Add the interval over seeds (3.2 to 12.5) and say that the scale factors ranged from 0.1 to 10, since the size depends on that choice.\n",
      "Shares figure and Discussion: the cut-off of one count falls inside a cluster of about five pixels with SD near 0.8 to 1.05, and two more below SD 2 remain strongly up-weighted after pruning. Say so briefly. It tells the reader that the pruned set can differ between folds from the 16 pixels described, and that the remaining -0.41 points is not evidence of a different mechanism.\n"
     ]
    }
