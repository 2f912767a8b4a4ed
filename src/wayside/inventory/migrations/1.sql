CREATE TABLE clips (content TEXT NOT NULL, drive TEXT NOT NULL REFERENCES drives, PRIMARY KEY (content, drive));
INSERT INTO clips SELECT content, name FROM drives;
