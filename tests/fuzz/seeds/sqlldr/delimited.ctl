options (skip=1) load data characterset WE8MSWIN1252 infile * "str ';'" continueif next(1:1) = '#'
into table t when (1) != 'x' fields terminated by '|' optionally enclosed by '"' trailing nullcols
(a nullif a = blanks, n filler, o column object (g "to_number(:g)||:a", v varray terminated by '|/' (v)),
w nested table count(n) (p column object (x, y)), s sequence(1,2), d date "YYYY-MM-DD")
begindata
; 1|1|2|3|4|/"a""b"|;#c|2024-03-05;