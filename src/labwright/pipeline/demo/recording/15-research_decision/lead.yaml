- text: |-
    {
     "action": "proceed",
     "reason": "Standardising costs about one percentage point, at every k tested. Pixels already share a unit, and scaling moves weight to low-variance, less informative pixels. Near-constant pixels account for roughly half, imprecisely; H2 is inconclusive. With synthetic mixed units standardising helps. Use the corrected intervals, not the seed-level ones, and keep the sceptic's cautions.\n",
     "coverage": [
      {
       "requirement": "R1",
       "met_by": [
        "summary.std_minus_raw.value",
        "summary.by_k"
       ]
      },
      {
       "requirement": "R2",
       "met_by": [
        "summary.by_k",
        "figures.accuracy_by_k"
       ]
      },
      {
       "requirement": "R3",
       "met_by": [
        "describe.pixel_groups",
        "figures.pixel_maps"
       ]
      },
      {
       "requirement": "R4",
       "met_by": [
        "summary.factorial",
        "controls.controls",
        "figures.interventions"
       ]
      },
      {
       "requirement": "R5",
       "met_by": [
        "units.units",
        "figures.units_sweep"
       ]
      }
     ],
     "diagnostics": [
      {
       "explanation": "Rare ink in low-variance pixels gives extreme standardised values that displace the right neighbours.",
       "experiment": "Clip standardised values while keeping the weights, and see how much accuracy returns."
      },
      {
       "explanation": "Moderately low-variance pixels carry less class information and gain weight.",
       "experiment": "Scale one SD band at a time, on independent images from new writers."
      }
     ]
    }
