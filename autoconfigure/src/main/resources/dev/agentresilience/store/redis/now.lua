-- Returns { now }.
return { now }
