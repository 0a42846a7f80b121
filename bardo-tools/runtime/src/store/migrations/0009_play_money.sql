-- 1 for an action on a devnet, which counts in neither the budget nor the revenue of real chains.
ALTER TABLE actions ADD COLUMN play BIGINT NOT NULL DEFAULT 0;
-- Only a devnet's actions are ever taken out of their lanes.
UPDATE actions SET play = 1 WHERE lane LIKE '31337:%' OR lane = '';
