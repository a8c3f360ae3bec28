-- One row for each row of `applicants`, with its `row_id` and its `pd`.
WITH scored AS (
    SELECT
        row_id,
        500
        + CASE
            WHEN age IS NULL THEN 10
            WHEN age < 25 THEN 0
            WHEN age < 40 THEN 20
            ELSE 40
          END
        + CASE
            WHEN utilisation IS NULL THEN 15
            WHEN utilisation < 0.3 THEN 50
            WHEN utilisation < 0.7 THEN 25
            ELSE 0
          END
        + CASE housing WHEN 'own' THEN 25 WHEN 'rent' THEN 5 ELSE 0 END
        AS points
    FROM applicants
)
-- Odds of 50 to 1 at 600 points, which double every 20 points.
SELECT row_id, 1 / (1 + 50 * POWER(2, (points - 600) / 20.0)) AS pd
FROM scored;
