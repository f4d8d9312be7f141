"""What Airflow 2 accepted and Airflow 3 refuses, and what it meant."""
