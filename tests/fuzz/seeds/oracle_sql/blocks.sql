declare v clob := 'a';
begin v := v || 'b';
insert into t values (v, date '2020-01-01' - 3);
begin null; end;
if x then null; end if;
end;
/
create type p as object (a number);
/
insert into t values (p('a', p(1)), 2);
