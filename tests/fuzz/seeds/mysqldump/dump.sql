/*M!999999\- enable the sandbox mode */
-- MySQL dump 10.13
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+02:00' */;
/*!40101 SET NAMES latin1 */;
USE `d`;
DROP TABLE IF EXISTS `t`;
CREATE TABLE `t` (`i` int unsigned AUTO_INCREMENT, v char(3) CHARACTER SET gbk DEFAULT 'a',
  b bit(9), s timestamp(3), x blob, PRIMARY KEY (`i`), KEY k (v(1))) DEFAULT CHARSET=utf8;
INSERT INTO `t` VALUES (1,'é\n',b'10','2024-03-05 00:00:00',0x0a),(2,"""",_binary '\0',NULL,x'');
REPLACE t (i, v) VALUE (3,CONVERT("a" USING utf8mb4)),(4,UNHEX('41')); # c
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=a@b*/ /*!50003 TRIGGER x BEGIN INSERT INTO t VALUES (1); END */;;
DELIMITER ;
ALTER TABLE t MODIFY i int NOT NULL, ADD KEY (b);
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;
-- Dump completed
