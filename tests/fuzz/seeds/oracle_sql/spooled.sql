SQL> select
  2  x;
REM INSERTING into T
Insert into T (A) values (1);

1 row selected.
ORA-1: x
