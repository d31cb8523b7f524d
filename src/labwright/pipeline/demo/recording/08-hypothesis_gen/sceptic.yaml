- text: |-
    {
     "argument": "Pairing and train-only scaling are sound. But: (1) a median floor alters half the pixels and makes the metric nearly raw, so recovery is almost built in. Instead drop only nearly constant pixels (training SD below 1 count), under both raw and standardised scaling. (2) Repeats reuse the same images: intervals over seeds cover split noise only; say so and give an image-level interval. (3) Standardising cancels rescaling exactly, so that arm is an identity check, and the benefit depends on the chosen spread. (4) Check other k. (5) Writers are shared across folds; do not claim anything about new writers.\n"
    }
