REM INSERTING into T
define x = 1
alter session set nls_date_format='DD/MM/YYYY' time_zone='+02:00' nls_numeric_characters=',.';
create table t (a number(5,2), b raw(4), c date default date '2024-03-05', d timestamp with time zone);
Insert into T values ('1,5','0A','01/02/2024',to_timestamp_tz('05-MAR-24 08.00 PM UTC','DD-MON-RR HH.MI AM TZR'));
prompt 1 records loaded
insert into u values (-1e3, 'a&x'||chr(38)||q'[b]', unistr('\d83d\de00'), empty_clob(), hextoraw('f'));
insert all into v (a,b) values (to_number('1,234.5','9,999.9'), interval '1' day(2))
into v (a,b) values (cast(null as date), replace(trim(' a'),'a',nvl('',nchr(233))))
into v (a,b) values (sdo_geometry(1,null), from_tz(timestamp '2024-03-05 08:00:00','+1')) select * from dual;
