select '{{ ds }}', {{ params.size }}
