"""One file per loss. The `recipe` setting names the one that a run trains with."""
