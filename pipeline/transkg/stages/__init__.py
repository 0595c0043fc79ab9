"""The stages of dvc.yaml. Each reads its files, calls the library and writes."""
