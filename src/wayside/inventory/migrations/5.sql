-- Updates of existing rows for format 6. They run on the new schema, after the rows have been copied.
INSERT OR IGNORE INTO pictures
SELECT json_extract(frame, '$.picture'), verdict FROM observations JOIN evidence USING (asset, stretch, cause)
WHERE json_extract(frame, '$.picture') NOT NULL;
UPDATE proofs SET stamp = '';
-- A drive without a `reading` was mapped before format 4.
INSERT OR IGNORE INTO blur_queue
SELECT json_extract(frame, '$.picture')
FROM (SELECT stretch, frame FROM evidence UNION ALL SELECT stretch, frame FROM looks)
JOIN stretches ON stretches.id = stretch JOIN drives ON drives.id = drive
WHERE reading IS NULL AND json_extract(frame, '$.picture') NOT NULL;
INSERT OR IGNORE INTO blur_queue SELECT file FROM whole_frames JOIN drives ON id = drive WHERE reading IS NULL;
