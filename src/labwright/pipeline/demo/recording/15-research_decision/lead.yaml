- text: |-
    {
     "action": "proceed",
     "reason": "Standardising costs about one point on these digits; up-weighted nearly constant pixels account for part of it; with arbitrary scales it helps. The two identical pairs are expected, and should be explained.",
     "coverage": [
      {
       "requirement": "R1",
       "met_by": [
        "H1.estimate",
        "cv.summary",
        "report.effect_all.value"
       ]
      },
      {
       "requirement": "R2",
       "met_by": [
        "H2.estimate",
        "report.share_removed.value",
        "report.shares"
       ]
      },
      {
       "requirement": "R3",
       "met_by": [
        "H3.estimate",
        "cv.accuracy"
       ]
      }
     ],
     "diagnostics": [
      {
       "explanation": "Pixels just above the pruning cut-off are also over-weighted.",
       "experiment": "Sweep the cut-off and follow the remaining gap."
      }
     ]
    }
