import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

// A shop on the H2 database, with two planted faults: it never forgets a receipt, and it holds
// one lock while it queries. The manual's java-memory.md finds both.
public class Shop {
    private static final String DATABASE = "jdbc:h2:mem:shop";

    private final Map<Integer, String> receipts = new HashMap<>();

    static String list(Connection db, int order) throws SQLException {
        StringBuilder text = new StringBuilder();
        try (PreparedStatement query = db.prepareStatement(
                 "SELECT name, price FROM item WHERE id BETWEEN ? AND ? ORDER BY price")) {
            query.setInt(1, order % 900);
            query.setInt(2, order % 900 + 99);
            for (ResultSet rows = query.executeQuery(); rows.next();) {
                text.append(rows.getString(1)).append(' ').append(rows.getInt(2)).append('\n');
            }
        }
        return text.toString();
    }

    synchronized void checkOut(Connection db, int order) throws SQLException {
        receipts.put(order, list(db, order));
    }

    void serve(int till) {
        try (Connection db = DriverManager.getConnection(DATABASE)) {
            for (int i = 0; i < 15_000; i++) {
                checkOut(db, 4 * i + till);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        try (Connection db = DriverManager.getConnection(DATABASE)) {
            db.createStatement().execute(
                "CREATE TABLE item(id INT PRIMARY KEY, name VARCHAR, price INT)"
                + " AS SELECT x, 'item ' || x, MOD(x * 37, 500) FROM SYSTEM_RANGE(1, 1000)");
            Shop shop = new Shop();
            Thread[] tills = IntStream.range(0, 4)
                                 .mapToObj(till -> new Thread(() -> shop.serve(till)))
                                 .toArray(Thread[]::new);
            for (Thread till : tills) {
                till.start();
            }
            for (Thread till : tills) {
                till.join();
            }
            System.out.println(shop.receipts.size() + " orders");
        }
    }
}
