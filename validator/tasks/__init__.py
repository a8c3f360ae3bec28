"""Jobs that are built on a validation: reasons for every row, reruns, batches and studies."""
