"""Link prediction and triple classification."""
