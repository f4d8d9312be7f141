"""Attempts and callbacks, with this process standing in for the Airflow supervisor."""
