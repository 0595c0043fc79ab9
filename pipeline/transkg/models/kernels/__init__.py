"""Fast paths: ways to score queries against many candidates, each checked against the formula."""
