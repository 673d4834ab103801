local total = 0
for _ = 1, tonumber(arg[1]) do
    local words = {}
    for i = 1, 100000 do
        words[i] = string.format("%x", i * 7919 % 100003):gsub("a", "b")
    end
    table.sort(words, function(left, right) return left < right end)
    for i = 1, 1500000 do
        total = (total * 31 + math.sin(i) + math.floor(i / 3)) % 1000003
    end
end
print(total)
