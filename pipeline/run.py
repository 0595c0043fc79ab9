"""Starts a stage from this folder's code, so that a queued experiment uses its own snapshot."""

if __name__ == "__main__":
    try:
        from transkg.cli import main
    except ModuleNotFoundError as error:
        raise SystemExit(f"{error}. Run `make repro`, or activate .venv first.") from None
    main()
