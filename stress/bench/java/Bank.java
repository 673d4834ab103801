// One round of H2Queries' work at a time.
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Random;

final class Bank {
    static final int TRANSFERS = 50;

    private final Connection db = DriverManager.getConnection("jdbc:h2:mem:bank");
    private final Random random = new Random(1);

    Bank() throws SQLException {
        db.setAutoCommit(false);
        H2Queries.populate(db);
    }

    long round() throws SQLException {
        for (int i = 0; i < TRANSFERS; i++) {
            H2Queries.transfer(db, random);
        }
        return H2Queries.audit(db);
    }
}
