create database survey;
use survey;
create table words (id int primary key, word char(32), key (word)) engine = InnoDB;
insert into words select seq, md5(seq) from seq_1_to_150000;
create table counts as select left(a.word, 3) as start, count(*) as n from words a join words b using (word) group by start;
