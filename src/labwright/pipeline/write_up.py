"""Tells the owner of finished experiments how to get a paper from them."""


def ways_to_a_paper(table: object) -> str:
    return (
        'For a paper, `labwright run "QUESTION" --code DIR` has a model write its own plan and run your code anew. Or '
        f'`labwright run "QUESTION" --results {table} --baseline NAME` keeps your numbers, marked as supplied, '
        "without your code, figures or hypotheses."
    )
