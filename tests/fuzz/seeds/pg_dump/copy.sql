-- PostgreSQL database dump
-- Dumped by pg_dump version 17.6
\restrict k
\connect "a b"
SET client_encoding = 'SJIS';
SET search_path = public, pg_catalog;
CREATE DOMAIN public.d AS numeric(8,2) CHECK ((VALUE > 0));
CREATE TABLE t (id int PRIMARY KEY, b bytea, p public.d, g int GENERATED ALWAYS AS (id) STORED);
CREATE TABLE l PARTITION OF t DEFAULT;
CREATE TABLE h (v text DEFAULT 'x'::text) INHERITS (t);
ALTER TABLE ONLY t ATTACH PARTITION h FOR VALUES IN (1);
COPY l (id, b, p) FROM stdin;
1	\\x00ff	\N
2	a\\000\t	1.5
\.
COPY u FROM stdin;
a	1
\.
ALTER TABLE ONLY h ADD CONSTRAINT k PRIMARY KEY (id), ALTER COLUMN v SET DEFAULT now();
-- PostgreSQL database dump complete
