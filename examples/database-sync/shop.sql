CREATE TABLE products (sku INTEGER PRIMARY KEY, title TEXT, price REAL);
INSERT INTO products VALUES (1, 'Oak water wheel', 1450), (2, 'Granite millstone', 320.5), (3, 'Sluice gate', 89.9);

CREATE TABLE reviews (sku INTEGER, review TEXT);
INSERT INTO reviews VALUES (1, 'Turns all day'), (1, 'Heavy to install'), (2, 'Fine flour');
