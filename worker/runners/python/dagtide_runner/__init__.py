"""Runs Airflow 3.1 as a library, one job to a forked process, for a dagtide worker."""
