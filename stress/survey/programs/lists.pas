program Lists;
{$mode objfpc}{$H+}
{$linklib c} { Without libc the program would be static, and could not be preloaded. }
uses Classes, SysUtils;
var
  Words: TStringList;
  I: Int64;
begin
  Words := TStringList.Create;
  for I := 1 to 1000000 do
    Words.Add(Format('%x', [I * 7919 mod 1000003]));
  Words.Sort;
  WriteLn(Words[0]);
end.
