"""The user's own Python files: imported afresh for each job, and watched for what they read."""
