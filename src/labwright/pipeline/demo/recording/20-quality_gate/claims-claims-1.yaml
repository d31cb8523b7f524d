- text: |-
    {
     "claims": [
      {
       "s": 1,
       "kind": "comparison",
       "test": "summary.accuracy_std.value < summary.accuracy_raw.value"
      },
      {
       "s": 3,
       "kind": "comparison",
       "test": "summary.accuracy_std.value < summary.accuracy_raw.value"
      },
      {
       "s": 4,
       "kind": "comparison",
       "test": "summary.accuracy_std.value < summary.accuracy_raw.value"
      },
      {
       "s": 5,
       "kind": "comparison",
       "test": "max(summary.by_k.1.Difference_pp, summary.by_k.3.Difference_pp, summary.by_k.5.Difference_pp, summary.by_k.7.Difference_pp, summary.by_k.9.Difference_pp, summary.by_k.15.Difference_pp, summary.by_k.25.Difference_pp, summary.by_k.tuned.Difference_pp) < 0"
      },
      {
       "s": 6,
       "kind": "comparison",
       "test": "describe.pixel_groups.Quiet_0_SD_1.Standardised_share > describe.pixel_groups.Quiet_0_SD_1.Raw_share"
      },
      {
       "s": 7,
       "kind": "comparison",
       "test": "40 < summary.quiet_share.value < 60"
      },
      {
       "s": 7,
       "kind": "significance",
       "test": "H2.verdict == 'inconclusive'"
      },
      {
       "s": 8,
       "kind": "comparison",
       "test": "H3.estimate > 0"
      },
      {
       "s": 9,
       "kind": "comparison",
       "test": "units.gain_mixed_units.value > 0 and summary.std_minus_raw.value < 0"
      },
      {
       "s": 21,
       "kind": "method",
       "says": "scikit-learn digits data",
       "test": "X, y = load_digits(return_X_y=True)"
      },
      {
       "s": 23,
       "kind": "method",
       "says": "brute-force k-NN",
       "test": "m = KNeighborsClassifier(k, algorithm=\"brute\", p=p).fit(A, np.zeros(len(A), int))"
      },
      {
       "s": 23,
       "kind": "method",
       "says": "five neighbours",
       "test": "return vote(y[tr][neighbours(Z[tr], Z[te], 5, p)])"
      },
      {
       "s": 24,
       "kind": "method",
       "says": "checked against the library pipeline on one shuffle",
       "test": "ref = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X[tr], y[tr]).predict(X[te])"
      },
      {
       "s": 25,
       "kind": "method",
       "says": "standardised with training mean and SD",
       "test": "Z = (X - (X[tr].mean(0) if low or high else 0)) / scale(X[tr], low, high)"
      },
      {
       "s": 31,
       "kind": "method",
       "says": "eta squared per pixel",
       "test": "eta = np.where(live, between / sd_scale(X) ** 2, np.nan)"
      },
      {
       "s": 32,
       "kind": "method",
       "says": "descriptions use all images",
       "test": "s = X.std(0)"
      },
      {
       "s": 34,
       "kind": "method",
       "says": "shuffled stratified five-fold cross-validation",
       "test": "return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))"
      },
      {
       "s": 35,
       "kind": "method",
       "says": "scales fitted on the training part",
       "test": "Z = (X - (X[tr].mean(0) if low or high else 0)) / scale(X[tr], low, high)"
      },
      {
       "s": 36,
       "kind": "method",
       "says": "grid of k",
       "test": "KS = [1, 3, 5, 7, 9, 15, 25]"
      },
      {
       "s": 37,
       "kind": "method",
       "says": "k tuned by leave-one-out in the training part",
       "test": "best = KS[np.argmax([np.mean(vote(inner[:, :k]) == y[tr]) for k in KS])]"
      },
      {
       "s": 38,
       "kind": "method",
       "says": "Manhattan and contiguous variants",
       "test": "for name, fs, p in [(\"Manhattan distance\", folds(cv_seeds()[0]), 1), (\"Contiguous folds\", blocks, 2)]:"
      },
      {
       "s": 40,
       "kind": "method",
       "says": "corrected resampled t interval",
       "test": "h = stats.t.ppf(.975, len(d) - 1) * np.sqrt((1 / len(d) + 1 / 4) * d.var(ddof=1))"
      },
      {
       "s": 44,
       "kind": "method",
       "says": "bootstrap over images with fixed predictions",
       "test": "W = np.random.default_rng(cv_seeds()).multinomial(len(y), np.full(len(y), 1 / len(y)), 2000) / len(y)"
      },
      {
       "s": 47,
       "kind": "method",
       "says": "quiet means training SD below one",
       "test": "def scale(A, low, high, threshold=1.0):"
      },
      {
       "s": 48,
       "kind": "method",
       "says": "factorial scaling of quiet and active pixels",
       "test": "return np.where(np.where(quiet, low, high), sd_scale(A), r)"
      },
      {
       "s": 49,
       "kind": "method",
       "says": "unscaled group divided by RMS SD of active pixels",
       "test": "r = np.sqrt(np.mean(s[~quiet] ** 2))"
      },
      {
       "s": 51,
       "kind": "method",
       "says": "further controls",
       "test": "\"Min-max\": X / np.where(np.ptp(A, axis=0) > 0, np.ptp(A, axis=0), 1), \"Permuted scales\": X / perm}"
      },
      {
       "s": 52,
       "kind": "method",
       "says": "thresholds 0.5, 2 and 4 with recomputed divisor",
       "test": "**{f\"Scale only SD >= {t}\": X / scale(A, False, True, t) for t in (0.5, 2, 4)},"
      },
      {
       "s": 53,
       "kind": "method",
       "says": "log-uniform random factor per pixel",
       "test": "Z = X * 10 ** (a * u)"
      },
      {
       "s": 54,
       "kind": "method",
       "says": "factors span up to four decades",
       "test": "SPREADS = [0, 0.25, 0.5, 1, 2]"
      },
      {
       "s": 61,
       "kind": "comparison",
       "test": "summary.error_std.value > summary.error_raw.value"
      },
      {
       "s": 63,
       "kind": "significance",
       "test": "max(summary.by_k.1.95_high, summary.by_k.3.95_high, summary.by_k.5.95_high, summary.by_k.7.95_high, summary.by_k.9.95_high, summary.by_k.15.95_high, summary.by_k.25.95_high) < 0"
      },
      {
       "s": 64,
       "kind": "comparison",
       "test": "summary.by_k.7.Difference_pp >= max(summary.by_k.1.Difference_pp, summary.by_k.3.Difference_pp, summary.by_k.5.Difference_pp, summary.by_k.9.Difference_pp, summary.by_k.15.Difference_pp, summary.by_k.25.Difference_pp) and summary.by_k.15.Difference_pp <= min(summary.by_k.1.Difference_pp, summary.by_k.3.Difference_pp, summary.by_k.5.Difference_pp, summary.by_k.7.Difference_pp, summary.by_k.9.Difference_pp, summary.by_k.25.Difference_pp)"
      },
      {
       "s": 64,
       "kind": "comparison",
       "test": "max(summary.by_k.1.95_low, summary.by_k.3.95_low, summary.by_k.5.95_low, summary.by_k.7.95_low, summary.by_k.9.95_low, summary.by_k.15.95_low, summary.by_k.25.95_low) < min(summary.by_k.1.95_high, summary.by_k.3.95_high, summary.by_k.5.95_high, summary.by_k.7.95_high, summary.by_k.9.95_high, summary.by_k.15.95_high, summary.by_k.25.95_high)"
      },
      {
       "s": 65,
       "kind": "comparison",
       "test": "summary.std_minus_raw_tuned.value < 0"
      },
      {
       "s": 66,
       "kind": "comparison",
       "test": "controls.variants.Manhattan_distance.Difference_pp < 0 and controls.variants.Contiguous_folds.Difference_pp < 0"
      },
      {
       "s": 68,
       "kind": "method",
       "says": "leave-one-out within the training fold",
       "test": "inner = y[tr][neighbours(Z[tr], None, max(KS))]"
      },
      {
       "s": 71,
       "kind": "comparison",
       "test": "describe.pixel_groups.Quiet_0_SD_1.Standardised_share > describe.pixel_groups.Quiet_0_SD_1.Raw_share"
      },
      {
       "s": 74,
       "kind": "comparison",
       "test": "describe.spearman_sd_eta.value > 0"
      },
      {
       "s": 77,
       "kind": "comparison",
       "test": "describe.pixel_groups.Quiet_0_SD_1.Standardised_share > describe.pixel_groups.Quiet_0_SD_1.Raw_share"
      },
      {
       "s": 82,
       "kind": "method",
       "says": "weight relative to RMS SD of active pixels",
       "test": "w = np.mean(s[s >= 1] ** 2) / sd_scale(X) ** 2"
      },
      {
       "s": 84,
       "kind": "comparison",
       "test": "0 < summary.quiet_share.value < 100"
      },
      {
       "s": 85,
       "kind": "comparison",
       "test": "controls.controls.Centre_only.Difference_pp == 0 and controls.controls.Standardised.Difference_pp < 0"
      },
      {
       "s": 86,
       "kind": "comparison",
       "test": "controls.controls.Centre_only.Difference_pp == 0 and controls.controls.Centre_only.95_low == 0 and controls.controls.Centre_only.95_high == 0"
      },
      {
       "s": 90,
       "kind": "significance",
       "test": "(summary.factorial.Scale_quiet_pixels_first.95_high < 0 or summary.factorial.Scale_quiet_pixels_first.95_low > 0) and summary.factorial.Then_active_pixels.95_low <= 0 <= summary.factorial.Then_active_pixels.95_high and summary.factorial.Scale_active_pixels_first.95_low <= 0 <= summary.factorial.Scale_active_pixels_first.95_high and summary.factorial.Then_quiet_pixels.95_low <= 0 <= summary.factorial.Then_quiet_pixels.95_high"
      },
      {
       "s": 91,
       "kind": "comparison",
       "test": "H2.estimate > 0"
      },
      {
       "s": 92,
       "kind": "significance",
       "test": "summary.active_minus_std_boot.ci_low > 0 or summary.active_minus_std_boot.ci_high < 0"
      },
      {
       "s": 95,
       "kind": "comparison",
       "test": "controls.controls.Scale_only_SD_0p5.Difference_pp < summary.active_minus_raw.value < controls.controls.Scale_only_SD_2.Difference_pp < controls.controls.Scale_only_SD_4.Difference_pp"
      },
      {
       "s": 98,
       "kind": "comparison",
       "test": "max(controls.controls.Scale_only_SD_0p5.95_low, summary.active_minus_raw.ci_low, controls.controls.Scale_only_SD_2.95_low, controls.controls.Scale_only_SD_4.95_low) < min(controls.controls.Scale_only_SD_0p5.95_high, summary.active_minus_raw.ci_high, controls.controls.Scale_only_SD_2.95_high, controls.controls.Scale_only_SD_4.95_high)"
      },
      {
       "s": 100,
       "kind": "comparison",
       "test": "controls.controls.Drop_quiet_raw.Difference_pp == 0 and controls.controls.Drop_quiet_raw.95_low == 0 and controls.controls.Drop_quiet_raw.95_high == 0"
      },
      {
       "s": 101,
       "kind": "comparison",
       "test": "controls.controls.Min_max.95_low <= 0 <= controls.controls.Min_max.95_high"
      },
      {
       "s": 103,
       "kind": "comparison",
       "test": "controls.controls.Permuted_scales.Difference_pp < 0"
      },
      {
       "s": 107,
       "kind": "comparison",
       "test": "controls.controls.Centre_only.95_low == 0 and controls.controls.Centre_only.95_high == 0 and controls.controls.Drop_quiet_raw.95_low == 0 and controls.controls.Drop_quiet_raw.95_high == 0"
      },
      {
       "s": 109,
       "kind": "comparison",
       "test": "units.gain_mixed_units.value > 0"
      },
      {
       "s": 110,
       "kind": "comparison",
       "test": "H3.estimate > 0"
      },
      {
       "s": 111,
       "kind": "comparison",
       "test": "units.units.0p5.Difference_pp * units.units.1p0.Difference_pp < 0"
      },
      {
       "s": 112,
       "kind": "comparison",
       "test": "units.units.4p0.Unscaled < units.units.0p0.Unscaled"
      },
      {
       "s": 112,
       "kind": "count",
       "says": "0",
       "test": "units.units_changed_std.value"
      },
      {
       "s": 115,
       "kind": "comparison",
       "test": "summary.accuracy_std.value < summary.accuracy_raw.value"
      },
      {
       "s": 117,
       "kind": "comparison",
       "test": "summary.quiet_minus_raw.value < 0"
      },
      {
       "s": 119,
       "kind": "comparison",
       "test": "40 < 100 - summary.quiet_share.value < 60"
      },
      {
       "s": 119,
       "kind": "significance",
       "test": "summary.factorial.Then_active_pixels.95_low <= 0 <= summary.factorial.Then_active_pixels.95_high and summary.factorial.Scale_active_pixels_first.95_low <= 0 <= summary.factorial.Scale_active_pixels_first.95_high"
      },
      {
       "s": 120,
       "kind": "comparison",
       "test": "controls.controls.Min_max.Difference_pp >= 0 or controls.controls.Min_max.95_low <= 0 <= controls.controls.Min_max.95_high"
      },
      {
       "s": 121,
       "kind": "comparison",
       "test": "min(units.units.1p0.Difference_pp, units.units.2p0.Difference_pp, units.units.4p0.Difference_pp) > 0 and max(units.units.0p0.Difference_pp, units.units.0p5.Difference_pp) <= 0"
      },
      {
       "s": 134,
       "kind": "comparison",
       "test": "max(summary.by_k.1.Difference_pp, summary.by_k.3.Difference_pp, summary.by_k.5.Difference_pp, summary.by_k.7.Difference_pp, summary.by_k.9.Difference_pp, summary.by_k.15.Difference_pp, summary.by_k.25.Difference_pp) < 0"
      },
      {
       "s": 135,
       "kind": "comparison",
       "test": "describe.pixel_groups.Quiet_0_SD_1.Standardised_share > describe.pixel_groups.Quiet_0_SD_1.Raw_share and 0 < summary.quiet_share.value < 100"
      },
      {
       "s": 136,
       "kind": "comparison",
       "test": "units.gain_mixed_units.value > 0"
      }
     ],
     "none": [
      11,
      12,
      13,
      14,
      15,
      16,
      17,
      18,
      22,
      26,
      27,
      28,
      29,
      30,
      39,
      41,
      42,
      43,
      45,
      50,
      55,
      56,
      59,
      60,
      62,
      67,
      69,
      70,
      73,
      75,
      76,
      78,
      79,
      80,
      81,
      83,
      87,
      88,
      89,
      93,
      94,
      96,
      97,
      99,
      102,
      104,
      105,
      106,
      108,
      113,
      116,
      118,
      122,
      123,
      125,
      126,
      127,
      128,
      129,
      130,
      131,
      132
     ],
     "unsure": [
      72
     ]
    }
