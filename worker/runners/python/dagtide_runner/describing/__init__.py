"""Live Airflow objects in, DagDescription out."""
