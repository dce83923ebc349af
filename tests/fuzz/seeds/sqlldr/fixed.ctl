load data infile * concatenate 2 into table t
(a position(1:3) integer external defaultif a = blanks, b position(*+1) raw(2), k constant 'x', r recnum)
into table u fields csv with embedded (a position(1), b terminated by whitespace)
begindata
123 ab
"x",y
