- text: |-
    {
     "argument": "Standardising lowers 5-NN accuracy from 98.6% to 97.5% (H1 refuted; effect_all −1.01 points, image interval −1.48 to −0.568), and the mean is lower at every k tried (report.by_k). The 16 low-SD pixels go from 0.309% to 21.3% of squared distance (report.shares). Dropping them leaves raw accuracy unchanged but recovers 0.601 points under standardising (H2), 59.3% of the gap (37.7 to 86.1). With arbitrary scales standardising gains 7.87 points (H3; seed interval 3.22 to 12.5), consistent with the documented rationale [@standardscaler]. So standardising repairs arbitrary units, but costs accuracy on these pixels, which already share one.\n"
    }
