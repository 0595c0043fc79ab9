"""Path rules, such as livesIn ← worksFor, seat: mining them, and following them. Needs no torch."""
